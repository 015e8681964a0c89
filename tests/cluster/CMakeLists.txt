# The contract suites on real servers. tests/e2e/cluster/test_contracts.py runs them.
find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(ladle-cluster-tests EXCLUDE_FROM_ALL ${sources} ../unit/catalog_contract.cc)
target_compile_options(ladle-cluster-tests PRIVATE ${LADLE_WARNINGS} -O0)
target_link_libraries(ladle-cluster-tests PRIVATE ladle_publish ladle_catalog GTest::gtest)
