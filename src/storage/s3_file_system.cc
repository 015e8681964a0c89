#include "storage/s3_file_system.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "core/arrow_status.h"
#include "core/runtime.h"
#include "core/strings.h"
#include "storage/curl.h"
#include "storage/remote_file_system.h"
#include "storage/user.h"

namespace ladle {
namespace {

namespace fs = arrow::fs;

std::atomic<bool> has_started = false;

std::shared_ptr<fs::S3FileSystem> connect(const std::string& bucket, const Configuration& settings) {
  static std::once_flag once;
  std::call_once(once, [] {
    check(fs::InitializeS3({.log_level = fs::S3LogLevel::Off}));
    has_started = true;
  });
  const auto setting = [&](const std::string& name) {
    return settings.get("fs.s3a.bucket." + bucket + "." + name).value_or(settings.get("fs.s3a." + name).value_or(""));
  };
  const std::string key = setting("access.key");
  fs::S3Options options = key.empty()
                              ? fs::S3Options::Defaults()
                              : fs::S3Options::FromAccessKey(key, setting("secret.key"), setting("session.token"));
  options.endpoint_override = setting("endpoint");
  options.region = setting("endpoint.region");
  if (options.region.empty() && !options.endpoint_override.empty()) {
    options.region = environment("AWS_REGION").value_or("us-east-1");
  }
  options.scheme = equals_ignoring_case(setting("connection.ssl.enabled"), "false") ? "http" : "https";
  options.force_virtual_addressing = !equals_ignoring_case(setting("path.style.access"), "true");
  options.tls_ca_file_path = settings.get("ladle.tls.ca").value_or(trusted_authorities());
  options.allow_delayed_open = true;
  // In the background, parts would queue up in memory without limit.
  options.background_writes = false;
  options.request_timeout = static_cast<double>(timeout_seconds(settings));
  return unwrap(fs::S3FileSystem::Make(options));
}

FileInfo to_info(const fs::FileInfo& info) {
  return {.name = info.base_name(),
          .is_directory = info.IsDirectory(),
          .size = std::max<int64_t>(info.size(), 0),
          .modified_millis = std::max<int64_t>(info.mtime().time_since_epoch() / std::chrono::milliseconds(1), 0),
          .mode = info.IsDirectory() ? 0777U : 0666U};
}

// The object appears, whole, when it is closed.
class S3Output final : public OutputFile {
 public:
  explicit S3Output(std::shared_ptr<arrow::io::OutputStream> stream) : stream_(std::move(stream)) {}
  ~S3Output() override { std::ignore = stream_->Abort(); }
  S3Output(const S3Output&) = delete;
  S3Output& operator=(const S3Output&) = delete;

  void write(std::string_view bytes) override { check(stream_->Write(bytes)); }
  void close() override { check(stream_->Close()); }

 private:
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

class S3FileSystem final : public RemoteFileSystem {
 public:
  S3FileSystem(const std::string& scheme, const std::string& bucket, const Configuration& settings)
      : RemoteFileSystem(settings),
        uri_(scheme + "://" + bucket),
        identity_("s3://" + bucket),
        bucket_(bucket),
        store_(connect(bucket, settings)) {}

  std::string uri(const std::string& path) const override { return uri_ + path; }
  std::string_view identity() const override { return identity_; }
  std::string working_directory() override { return "/user/" + login_name(); }
  std::vector<std::string> protected_directories() override { return {working_directory()}; }

  std::optional<FileInfo> stat(const std::string& path) override {
    const fs::FileInfo info = unwrap(store_->GetFileInfo(key_of(path)));
    return info.type() == fs::FileType::NotFound ? std::nullopt : std::optional(to_info(info));
  }

  std::vector<FileInfo> list(const std::string& directory) override {
    std::vector<FileInfo> entries;
    for (const fs::FileInfo& info : select(directory, false, false)) entries.push_back(to_info(info));
    return entries;
  }

  std::shared_ptr<arrow::io::RandomAccessFile> open(const std::string& path) override {
    return unwrap(store_->OpenInputFile(key_of(path)));
  }

  std::unique_ptr<OutputFile> create(const std::string& path) override {
    if (stat(path)) fail("cannot create {}: it exists", uri(path));
    return overwrite(key_of(path));
  }

  void make_directories(const std::string& path) override {
    const auto existing = stat(path);
    if (existing && !existing->is_directory) fail("cannot create the directory {}: it is a file", uri(path));
    if (!existing) check(store_->CreateDir(key_of(path), true));
  }

  bool renames_atomically() const override { return false; }

  // Nothing is deleted until everything is copied.
  void resume_rename(const std::string& from, const std::string& to) override {
    require_markers();
    const fs::FileInfo source = unwrap(store_->GetFileInfo(key_of(from)));
    if (source.type() == fs::FileType::NotFound) return;
    const fs::FileInfoVector entries = source.IsDirectory() ? select(from, true, true) : fs::FileInfoVector{source};
    if (source.IsDirectory()) make_directories(to);
    for (const fs::FileInfo& entry : entries) {
      require_markers();
      copy(entry, key_of(to) + entry.path().substr(source.path().size()));
    }
    remove_path(from);
  }

  bool can_replace(const std::string& directory) override { return directory != "/"; }
  void copy_access(const std::string& /*from*/, const std::string& /*to*/) override {}

 private:
  std::vector<FileInfo> list_prefixed(const std::string& directory, std::string_view prefix) override {
    std::vector<FileInfo> entries;
    for (const fs::FileInfo& info : select(directory, false, true)) {
      if (info.base_name().starts_with(prefix)) entries.push_back(to_info(info));
    }
    return entries;
  }

  void rename_path(const std::string& from, const std::string& to) override {
    if (!stat(from)) fail("cannot rename {}: it does not exist", uri(from));
    if (stat(to)) fail("cannot rename {} to {}: it exists", uri(from), to);
    if (to.starts_with(from + "/")) fail("cannot move {} into itself", uri(from));
    resume_rename(from, to);
  }

  void remove_path(const std::string& path) override {
    if (const auto info = stat(path)) {
      check(info->is_directory ? store_->DeleteDir(key_of(path)) : store_->DeleteFile(key_of(path)));
    }
  }

  bool place_marker(const std::string& path) override {
    try {
      overwrite(key_of(path))->close();
      return true;
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("ACCESS_DENIED") != std::string_view::npos) return false;
      throw;
    }
  }

  bool refresh_marker(const std::string& path, int64_t /*store_millis*/) override {
    return stat(path) && place_marker(path);
  }

  std::string key_of(const std::string& path) const { return path == "/" ? bucket_ : bucket_ + path; }

  std::unique_ptr<OutputFile> overwrite(const std::string& key) {
    return std::make_unique<S3Output>(unwrap(store_->OpenOutputStream(key)));
  }

  fs::FileInfoVector select(const std::string& directory, bool recursive, bool may_be_missing) {
    fs::FileSelector selector;
    selector.base_dir = key_of(directory);
    selector.recursive = recursive;
    selector.allow_not_found = may_be_missing;
    return unwrap(store_->GetFileInfo(selector));
  }

  void copy(const fs::FileInfo& source, const std::string& key) {
    constexpr int64_t kLargestServerCopy = int64_t{5} << 30;
    constexpr int64_t kPieceBytes = 32 << 20;
    if (source.IsDirectory()) return check(store_->CreateDir(key, false));
    if (source.size() <= kLargestServerCopy) return check(store_->CopyFile(source.path(), key));
    const auto input = unwrap(store_->OpenInputFile(source));
    const auto output = overwrite(key);
    for (int64_t at = 0; at < source.size(); at += kPieceBytes) {
      output->write(std::string_view(*unwrap(input->ReadAt(at, kPieceBytes))));
    }
    output->close();
  }

  std::string uri_;
  std::string identity_;
  std::string bucket_;
  std::shared_ptr<fs::S3FileSystem> store_;
};

}  // namespace

std::shared_ptr<FileSystem> s3_file_system(const std::string& scheme, const std::string& bucket,
                                           const Configuration& settings) {
  return std::make_shared<S3FileSystem>(scheme, bucket, settings);
}

void shut_down_s3() {
  if (has_started) std::ignore = fs::FinalizeS3();
}

}  // namespace ladle
