#include "transfer/commit_note.h"

#include <fmt/format.h>

#include "core/log.h"
#include "core/strings.h"
#include "formats/data_file.h"

namespace ladle {
namespace {

std::string conclude(std::string_view text) {
  return on_one_line(text) + (text.ends_with(":\n") ? " none." : "") +
         " The next part may or may not be committed; those after it are not.";
}

}  // namespace

CommitNote::CommitNote(const Location& state_directory, const std::string& target)
    : file_(state_directory / fmt::format("exports/{}.txt", checksum_of(target))) {}

std::optional<std::string> CommitNote::read() const {
  return file_.exists() ? std::optional(conclude(file_.read_all())) : std::nullopt;
}

std::string CommitNote::describe() const { return conclude(text_); }

void CommitNote::begin(const std::vector<std::string>& parts) {
  text_.clear();
  for (size_t i = 0; i < parts.size(); ++i) text_ += fmt::format("Part {} is {}.\n", i + 1, parts[i]);
  text_ += "The parts commit in that order. Known to be committed:\n";
  try {
    file_.parent().make_directories();
    erase();
    file_.write_new(text_);
    marks_.open(file_.path(), std::ios::app);
  } catch (const Error& error) {
    // An account without a writable home can still export; its log takes the note's place.
    log::warn("ladle.Export", "{}. Committing: {}", error.what(), join(parts, "; then "));
  }
}

// Not synced, which would widen the very window that it records.
void CommitNote::mark_committed(size_t part) {
  const std::string mark = fmt::format("part {}.\n", part + 1);
  text_ += mark;
  marks_ << mark << std::flush;
}

void CommitNote::erase() const {
  if (file_.exists()) file_.remove();
}

}  // namespace ladle
