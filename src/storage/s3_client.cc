#include "storage/s3_client.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "core/arrow_status.h"
#include "core/runtime.h"
#include "core/strings.h"
#include "storage/curl.h"
#include "storage/s3_file_system.h"
#include "storage/user.h"

namespace ladle {
namespace {

namespace fs = arrow::fs;

std::atomic<bool> has_started = false;

// Arrow's own counts 30 attempts: six seconds of throttling, or an hour of timeouts.
class PatientRetries final : public fs::S3RetryStrategy {
 public:
  explicit PatientRetries(std::shared_ptr<Patience> patience) : patience_(std::move(patience)) {}

  bool ShouldRetry(const AWSErrorDetail& error, int64_t retries) override {
    // The SDK makes all attempts of a request on one thread.
    thread_local std::optional<Retry> retry;
    if (retries == 0 || !retry) retry.emplace(*patience_);
    try {
      return (error.should_retry || error.exception_name == "XMinioServerNotInitialized") &&
             retry->pause("S3: " + on_one_line(error.message));
    } catch (const std::exception&) {
      return false;  // An interrupt, which must not pass through the SDK.
    }
  }

  int64_t CalculateDelayBeforeNextRetry(const AWSErrorDetail& /*error*/, int64_t /*retries*/) override { return 0; }

 private:
  std::shared_ptr<Patience> patience_;
};

}  // namespace

S3Settings::S3Settings(std::string bucket, Configuration settings)
    : bucket_(std::move(bucket)), settings_(std::move(settings)) {}

std::optional<std::string> S3Settings::find(const std::string& name) const {
  const auto own = settings_.get("fs.s3a.bucket." + bucket_ + "." + name);
  return own ? own : settings_.get("fs.s3a." + name);
}

std::string S3Settings::own_server() const {
  const std::string server = to_lower(authority_of(get("endpoint")));
  return server.ends_with(".amazonaws.com") ? "" : server;
}

std::string S3Settings::encryption() const {
  const auto older = settings_.get("fs.s3a.bucket." + bucket_ + ".server-side-encryption-algorithm");
  return settings_.get("fs.s3a.bucket." + bucket_ + ".encryption.algorithm")
      .value_or(older.value_or(get("encryption.algorithm")));
}

void S3Settings::require_plain_writes() const {
  const std::string method = encryption();
  // AWS does this to every object anyway.
  if (method.empty() || (method == "AES256" && own_server().empty())) return;
  fail(
      "the settings ask for {0} on the bucket {1}, which ladle cannot request; make that the bucket's default "
      "encryption, and add -D fs.s3a.bucket.{1}.encryption.algorithm=",
      method, bucket_);
}

std::shared_ptr<fs::S3FileSystem> S3Settings::connect(std::shared_ptr<Patience> patience) const {
  // S3 would hand over the cipher text.
  if (const std::string method = encryption(); method.starts_with("CSE"))
    fail("the settings ask for {} on the bucket {}, and ladle has no client-side encryption", method, bucket_);
  static std::once_flag once;
  std::call_once(once, [] {
    check(fs::InitializeS3({.log_level = fs::S3LogLevel::Off}));
    has_started = true;
  });
  const std::string key = get("access.key");
  fs::S3Options options = key.empty() ? fs::S3Options::Defaults()
                                      : fs::S3Options::FromAccessKey(key, get("secret.key"), get("session.token"));
  options.endpoint_override = get("endpoint");
  options.region = get("endpoint.region");
  if (options.region.empty() && !options.endpoint_override.empty()) {
    options.region = environment("AWS_REGION").value_or("us-east-1");
  }
  options.scheme = equals_ignoring_case(get("connection.ssl.enabled"), "false") ? "http" : "https";
  options.force_virtual_addressing = !equals_ignoring_case(get("path.style.access"), "true");
  options.tls_ca_file_path = settings_.get("ladle.tls.ca").value_or(trusted_authorities());
  options.allow_delayed_open = true;
  // In the background, parts would queue up in memory without limit.
  options.background_writes = false;
  options.request_timeout = static_cast<double>(timeout_seconds(settings_));
  options.retry_strategy = std::make_shared<PatientRetries>(std::move(patience));
  return unwrap(fs::S3FileSystem::Make(options));
}

void shut_down_s3() {
  if (has_started) std::ignore = fs::FinalizeS3();
}

}  // namespace ladle
