#include "migrate/checked_copy.h"

#include <utility>

#include "core/error.h"
#include "core/parallel.h"
#include "formats/data_file.h"
#include "storage/copy.h"

namespace ladle {
namespace {

class ThrottledFile final : public OutputFile {
 public:
  ThrottledFile(std::unique_ptr<OutputFile> file, Throttle& throttle) : file_(std::move(file)), throttle_(throttle) {}

  void write(std::string_view bytes) override {
    throttle_.take(std::ssize(bytes));
    file_->write(bytes);
  }
  void close() override { file_->close(); }

 private:
  std::unique_ptr<OutputFile> file_;
  Throttle& throttle_;
};

}  // namespace

void copy_and_check(const std::vector<DirectoryCopy>& directories, size_t workers, Throttle& throttle) {
  std::vector<std::pair<Location, Location>> copies;
  for (const auto& [from, files, to] : directories) {
    for (const FileStamp& file : files) {
      const Location parent = copies.emplace_back(from / file.path, to / file.path).second.parent();
      if (parent != to) parent.make_directories();
    }
  }
  parallel_for(copies.size(), workers, [&](size_t i) {
    const auto& [from, to] = copies[i];
    WrittenFile sent;
    const auto output =
        measure_output(std::make_unique<ThrottledFile>(to.file_system().create(to.path()), throttle), sent);
    copy_content(from, *output);
    output->close();
    if (checksum_of(to) != sent.checksum) fail("the copy of {} does not read back as it was written", from.to_string());
  });
  parallel_for(directories.size(), kParallelFiles,
               [&](size_t i) { require_unchanged_files(directories[i].from, directories[i].files); });
}

void require_unchanged_files(const Location& directory, const std::vector<FileStamp>& files) {
  if (stamp_files(directory) != files) fail("{} changed while it was being copied; run again", directory.to_string());
}

}  // namespace ladle
