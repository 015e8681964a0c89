#include "transfer/commit_note.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "formats/data_file.h"

namespace ladle {

CommitNote::CommitNote(const Location& state_directory, const std::string& target)
    : file_(state_directory / fmt::format("exports/{}.txt", checksum_of(target))) {}

std::optional<std::string> CommitNote::read() const {
  if (!file_.exists()) return std::nullopt;
  return on_one_line(file_.read_all()) + " The next part may or may not be committed; those after it are not.";
}

void CommitNote::begin(const std::vector<std::string>& parts) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text += fmt::format("Part {} is {}.\n", i + 1, parts[i]);
  file_.parent().make_directories();
  erase();
  file_.write_new(text + "The parts commit in that order. Known to be committed so far:\n");
  marks_.open(file_.path(), std::ios::app);
}

// Not synced, which would widen the very window that it records.
void CommitNote::mark_committed(size_t part) { marks_ << "part " << part + 1 << ".\n" << std::flush; }

void CommitNote::erase() const { file_.remove(); }

}  // namespace ladle
