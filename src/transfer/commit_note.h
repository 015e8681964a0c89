#pragma once

#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "storage/location.h"

namespace ladle {

// Several connections cannot commit as one. While they commit in turn, this local file says how far that has come,
// so that after a crash the next export to the table can say which rows are in it.
class CommitNote {
 public:
  // `target` identifies the database and the table.
  CommitNote(const Location& state_directory, const std::string& target);

  // What an earlier export left, and what ours has done, on one line.
  std::optional<std::string> read() const;
  std::string describe() const;
  // `parts` describe what each connection loaded.
  void begin(const std::vector<std::string>& parts);
  void mark_committed(size_t part);
  void erase() const;

  const Location& location() const { return file_; }

 private:
  Location file_;
  std::string text_;
  std::ofstream marks_;
};

}  // namespace ladle
