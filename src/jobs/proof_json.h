#pragma once

#include <nlohmann/json.hpp>

#include "catalog/catalog.h"
#include "publish/publication.h"
#include "storage/cluster.h"

namespace ladle {

inline nlohmann::json proof_to_json(const CommitProof& proof) {
  return {{"root", stored_location(proof.root)},
          {"staging", stored_location(proof.staging)},
          {"mark", stored_location(proof.mark)}};
}

inline CommitProof proof_from_json(const nlohmann::json& json, const Cluster& cluster) {
  const auto place = [&](const char* name) { return cluster.resolve(json.at(name).get<std::string>()); };
  return {place("root"), place("staging"), place("mark")};
}

}  // namespace ladle
