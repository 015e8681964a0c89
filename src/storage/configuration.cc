#include "storage/configuration.h"

#include <cstdlib>
#include <pugixml.hpp>
#include <utility>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {

void Configuration::load(const std::string& path) {
  pugi::xml_document document;
  if (const auto result = document.load_file(path.c_str()); !result) {
    fail("cannot read the settings in {}: {}", path, result.description());
  }
  for (const pugi::xml_node property : document.child("configuration").children("property")) {
    set(std::string(trim(property.child_value("name"))), std::string(trim(property.child_value("value"))));
  }
}

void Configuration::set(std::string name, std::string value) {
  values_.insert_or_assign(std::move(name), std::move(value));
}

void Configuration::merge(const Configuration& overrides) {
  for (const auto& [name, value] : overrides.values_) set(name, value);
}

std::optional<std::string> Configuration::get(std::string_view name) const {
  constexpr int kMostSubstitutions = 20;  // Hadoop's limit, which also ends a cycle.
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  std::string value = found->second;
  for (int round = 0; round < kMostSubstitutions; ++round) {
    const size_t open = value.find("${");
    const size_t close = value.find('}', open);
    if (close == std::string::npos) break;
    const std::string variable = value.substr(open + 2, close - open - 2);
    const auto other = values_.find(variable);
    const char* replacement = variable.starts_with("env.") ? std::getenv(variable.c_str() + 4)
                              : other != values_.end()     ? other->second.c_str()
                                                           : nullptr;
    if (!replacement) break;
    value.replace(open, close - open + 1, replacement);
  }
  return value;
}

}  // namespace ladle
