#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace ladle {

// Hadoop's settings. Later values replace earlier ones.
class Configuration {
 public:
  // Reads a local file such as core-site.xml.
  void load(const std::string& path);
  void set(std::string name, std::string value);
  void merge(const Configuration& overrides);

  // With each ${name} and ${env.NAME} filled in.
  std::optional<std::string> get(std::string_view name) const;

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace ladle
