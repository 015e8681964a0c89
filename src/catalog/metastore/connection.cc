#include "catalog/metastore/connection.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>

#include "core/interrupt.h"
#include "core/strings.h"
#include "storage/retry.h"
#include "storage/user.h"

namespace ladle {
namespace {

using thrift::Type;

// A message starts with the protocol's version and its kind.
constexpr auto kCall = static_cast<int32_t>(0x80010001);
constexpr auto kReply = static_cast<int32_t>(0x80010002);
constexpr auto kException = static_cast<int32_t>(0x80010003);

// The first byte of a SASL message.
constexpr char kStart = 1;
constexpr char kOk = 2;
constexpr char kComplete = 5;

constexpr size_t kPieceBytes = 64 << 10;

std::string with_length(std::string_view payload) {
  std::string frame;
  thrift::encode(thrift::string(payload), frame);
  return frame;
}

std::string address_in(std::string_view uri) {
  if (!uri.starts_with("thrift://"))
    fail("hive.metastore.uris holds {}, which is not like thrift://host:9083", show(uri));
  const std::string address = authority_of(uri);
  return address.find(':') == std::string::npos ? address + ":9083" : address;
}

}  // namespace

// libcurl only connects here, and adds TLS where the metastore has it.
MetastoreConnection::MetastoreConnection(std::string_view uri, const Configuration& settings)
    : address_(address_in(uri)),
      timeout_seconds_(timeout_seconds(settings)),
      is_framed_(settings.is_true("hive.metastore.thrift.framed.transport.enabled")),
      socket_(open_curl((settings.is_true("hive.metastore.use.SSL") ? "https://" : "http://") + address_, settings)) {
  if (settings.is_true("hive.metastore.thrift.compact.protocol.enabled")) {
    fail("hive.metastore.thrift.compact.protocol.enabled is not supported");
  }
  curl_easy_setopt(socket_.get(), CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(socket_.get(), CURLOPT_SSL_ENABLE_ALPN, 0L);
  curl_easy_setopt(socket_.get(), CURLOPT_ERRORBUFFER, error_);
  if (const CURLcode code = curl_easy_perform(socket_.get())) fail_with_curl(code, address_, error_);
  if (settings.is_true("hive.metastore.sasl.enabled")) {
    log_in(settings);
  } else {
    // So that the directories that the metastore makes belong to us.
    user_ = environment("HADOOP_PROXY_USER").value_or(login_name());
    call("set_ugi", thrift::record({{1, thrift::string(user_)}, {2, thrift::strings({})}}));
  }
}

thrift::Value MetastoreConnection::call(std::string_view method, const thrift::Value& arguments) {
  std::string message;
  for (const thrift::Value& part : {thrift::i32(kCall), thrift::string(method), thrift::i32(++sequence_)}) {
    thrift::encode(part, message);
  }
  thrift::encode(arguments, message);
  send_message(message);

  const auto next = [&](Type type) {
    return thrift::decode(type, [&](std::span<char> out) { receive_message_part(out); });
  };
  const int64_t kind = next(Type::i32).number;
  if ((kind != kReply && kind != kException) || next(Type::string).text != method ||
      next(Type::i32).number != sequence_) {
    fail("{} does not answer as a metastore does; check hive.metastore.uris and hive.metastore.sasl.enabled", address_);
  }
  thrift::Value reply = next(Type::record);
  if (kind == kException) fail("the metastore cannot run {}: {}", method, on_one_line(reply[1].text));
  return reply;
}

// SASL's GSSAPI mechanism (RFC 4752) in Thrift's envelope.
void MetastoreConnection::log_in(const Configuration& settings) {
  if (environment("HADOOP_PROXY_USER")) fail("HADOOP_PROXY_USER is not supported on a metastore with Kerberos");
  const std::string principal = settings.get("hive.metastore.kerberos.principal").value_or("");
  const std::vector<std::string> parts = split(principal.substr(0, principal.find('@')), '/');
  if (parts.size() != 2)
    fail("hive.metastore.kerberos.principal must be like hive/_HOST@REALM, not {}", show(principal));
  KerberosContext& kerberos =
      kerberos_.emplace(settings, parts[0], parts[1] == "_HOST" ? address_.substr(0, address_.rfind(':')) : parts[1]);
  std::string token = kerberos.step();
  send(kStart + with_length("GSSAPI"));
  while (!kerberos.is_established()) token = kerberos.step(negotiate(kOk, token));

  // The server offers kinds of protection. We take the cheapest that is no weaker than the site asks for.
  const std::string offer = kerberos.unwrap(negotiate(kOk, token));
  const std::string asked = to_lower(settings.get("hadoop.rpc.protection").value_or("authentication"));
  const auto allows = [&](const char* word) { return asked.find(word) != std::string::npos; };
  int choice = allows("authentication") ? kNone : allows("integrity") ? kIntegrity : kPrivacy;
  while (choice <= kPrivacy && (offer.empty() || (offer[0] & choice) == 0)) choice *= 2;
  if (choice > kPrivacy) fail("the metastore at {} does not offer hadoop.rpc.protection={}", address_, asked);
  protection_ = static_cast<Protection>(choice);
  const std::string largest_frame(3, protection_ == kNone ? '\0' : '\xff');
  negotiate(kComplete, kerberos.wrap(static_cast<char>(protection_) + largest_frame, false));
  is_framed_ = true;
  const std::string name = kerberos.principal();
  user_ = name.substr(0, name.find_first_of("/@"));
}

std::string MetastoreConnection::negotiate(char status, std::string_view payload) {
  send(status + with_length(payload));
  const char answer = receive(1).front();
  std::string text = receive_frame();
  if (answer != kOk && answer != kComplete) fail("the metastore at {} refuses our login: {}", address_, show(text));
  return text;
}

void MetastoreConnection::send_message(std::string_view message) {
  if (protection_ != kNone) return send(with_length(kerberos_->wrap(message, protection_ == kPrivacy)));
  if (is_framed_) return send(with_length(message));
  send(message);
}

void MetastoreConnection::receive_message_part(std::span<char> out) {
  while (!out.empty()) {
    if (received_taken_ == received_.size()) {
      received_ = is_framed_ ? receive_frame() : receive_some(kPieceBytes);
      if (protection_ != kNone) received_ = kerberos_->unwrap(received_);
      received_taken_ = 0;
    }
    const size_t count = received_.copy(out.data(), out.size(), received_taken_);
    received_taken_ += count;
    out = out.subspan(count);
  }
}

std::string MetastoreConnection::receive_frame() {
  return thrift::decode(Type::string, [&](std::span<char> out) { receive(out.size()).copy(out.data(), out.size()); })
      .text;
}

void MetastoreConnection::send(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t sent = 0;
    const CURLcode code = curl_easy_send(socket_.get(), bytes.data(), bytes.size(), &sent);
    if (code != CURLE_OK && code != CURLE_AGAIN) fail_with_curl(code, address_, error_);
    if (code == CURLE_AGAIN) wait_for(POLLOUT);
    bytes.remove_prefix(sent);
  }
}

std::string MetastoreConnection::receive_some(size_t most) {
  std::string bytes(most, '\0');
  size_t count = 0;
  while (const CURLcode code = curl_easy_recv(socket_.get(), bytes.data(), most, &count)) {
    if (code != CURLE_AGAIN) fail_with_curl(code, address_, error_);
    wait_for(POLLIN);
  }
  if (count == 0) throw NetworkError(address_ + ": the connection was closed");
  bytes.resize(count);
  return bytes;
}

std::string MetastoreConnection::receive(size_t size) {
  std::string bytes;
  while (bytes.size() < size) bytes += receive_some(std::min(size - bytes.size(), kPieceBytes));
  return bytes;
}

void MetastoreConnection::wait_for(short event) {
  constexpr int kPollsPerSecond = 5;
  pollfd socket = {.events = event};
  curl_easy_getinfo(socket_.get(), CURLINFO_ACTIVESOCKET, &socket.fd);
  for (int64_t polls = 0; poll(&socket, 1, 1000 / kPollsPerSecond) <= 0; ++polls) {
    throw_if_interrupted();
    if (polls >= timeout_seconds_ * kPollsPerSecond) {
      throw NetworkError(fmt::format("{}: no answer for {} seconds", address_, timeout_seconds_));
    }
  }
}

}  // namespace ladle
