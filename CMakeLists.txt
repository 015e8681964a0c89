cmake_minimum_required(VERSION 3.28)
project(ladle VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer uses only those above it.
add_subdirectory(src/core)
add_subdirectory(src/storage)
add_subdirectory(src/rpc)
add_subdirectory(src/db)
add_subdirectory(src/formats)
add_subdirectory(src/catalog)
add_subdirectory(src/publish)
add_subdirectory(src/transfer)
add_subdirectory(src/verify)
add_subdirectory(src/warehouse)
add_subdirectory(src/migrate)
add_subdirectory(src/query)
add_subdirectory(src/sql)
add_subdirectory(src/cli)

add_subdirectory(tests/unit)
add_subdirectory(tests/cluster)

add_executable(ladle-drain bench/drain.cc)
target_link_libraries(ladle-drain PRIVATE PostgreSQL::PostgreSQL MariaDB::client Threads::Threads)
