#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "catalog/metastore/thrift.h"
#include "storage/curl.h"
#include "storage/kerberos.h"

namespace ladle {

// One socket to one metastore, logged in as the settings demand. After a NetworkError it is of no more use.
class MetastoreConnection {
 public:
  // `uri` is like thrift://host:9083.
  MetastoreConnection(std::string_view uri, const Configuration& settings);
  MetastoreConnection(const MetastoreConnection&) = delete;
  MetastoreConnection& operator=(const MetastoreConnection&) = delete;

  // A record: field 0 is the result, and any other field an exception.
  thrift::Value call(std::string_view method, const thrift::Value& arguments);
  const std::string& user() const { return user_; }

 private:
  enum Protection : uint8_t { kNone = 1, kIntegrity = 2, kPrivacy = 4 };

  void log_in(const Configuration& settings);
  std::string negotiate(char status, std::string_view payload);

  void send_message(std::string_view message);
  void receive_message_part(std::span<char> out);
  std::string receive_frame();

  void send(std::string_view bytes);
  std::string receive_some(size_t most);
  std::string receive(size_t size);
  void wait_for(short event);

  std::string address_;
  int64_t timeout_seconds_;
  bool is_framed_;
  char error_[CURL_ERROR_SIZE] = "";
  CurlHandle socket_;
  std::optional<KerberosContext> kerberos_;
  Protection protection_ = kNone;
  std::string user_;
  int32_t sequence_ = 0;
  std::string received_;
  size_t received_taken_ = 0;
};

}  // namespace ladle
