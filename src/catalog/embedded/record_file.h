#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace ladle {

// A SQLite file of ladle's own records, which several processes may use at once.
class RecordFile {
 public:
  // Runs `schema` if the file is new. A file of a later format version is refused, untouched.
  RecordFile(std::string path, int format_version, const char* schema);

  // Runs one statement, and returns the first column of its rows.
  std::vector<std::string> run(const std::string& sql, std::initializer_list<std::string_view> parameters = {});

  // Holds the file's write lock throughout. A call inside another joins it.
  void transaction(const std::function<void()>& changes);

 private:
  void check(int code) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace ladle
