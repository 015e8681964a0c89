#pragma once

#include <string>
#include <string_view>

#include "catalog/definitions.h"

// For a HiveDatabase, HiveTable or HivePartition. The embedded catalog and journals store this form, each under its
// own format version.
namespace ladle {

template <typename Definition>
std::string definition_to_json(const Definition& definition);

template <typename Definition>
Definition definition_from_json(std::string_view text);

}  // namespace ladle
