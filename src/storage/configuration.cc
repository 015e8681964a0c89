#include "storage/configuration.h"

#include <cstdlib>
#include <filesystem>
#include <pugixml.hpp>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {

void Configuration::load(const std::string& path, int depth) {
  constexpr int kDeepestInclusion = 4;
  if (depth > kDeepestInclusion) fail("cannot read the settings in {}: includes are nested too deeply", path);
  pugi::xml_document document;
  if (const auto result = document.load_file(path.c_str()); !result) {
    fail("cannot read the settings in {}: {}", path, result.description());
  }
  for (const pugi::xml_node node : document.child("configuration").children()) {
    const std::string_view kind = node.name();
    if (kind == "property") {
      set(std::string(trim(node.child_value("name"))), std::string(trim(node.child_value("value"))));
    } else if (kind.ends_with(":include")) {
      const auto included = std::filesystem::path(path).parent_path() / node.attribute("href").value();
      if (!node.first_child() || std::filesystem::exists(included))
        load(included, depth + 1);  // The child is a fallback.
    }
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

std::vector<std::string> Configuration::get_list(std::string_view name) const {
  std::vector<std::string> items;
  for (const std::string& item : split(get(name).value_or(""), ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

int64_t Configuration::get_count(std::string_view name, int64_t otherwise) const {
  constexpr int64_t kLargest = 1'000'000'000;
  const auto text = get(name);
  const auto count = text ? to_integer(*text) : otherwise;
  if (!count || *count < 0 || *count > kLargest) fail("{} must be a whole number, not {}", name, show(*text));
  return *count;
}

std::vector<std::string> Configuration::names() const {
  const auto names = std::views::keys(values_);
  return {names.begin(), names.end()};
}

bool Configuration::is_true(std::string_view name) const {
  return equals_ignoring_case(get(name).value_or(""), "true");
}

}  // namespace ladle
