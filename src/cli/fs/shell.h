#pragma once

#include <map>
#include <span>
#include <string>

#include "storage/cluster.h"

namespace ladle::fs {

// Runs a command such as "-ls -R /a". Returns Hadoop's exit status: 0, 1 if a path failed, and 255 for wrong usage.
int run_command(const Cluster& cluster, std::span<const std::string> arguments);

// What follows "ladle fs" in the help.
std::string usage();
// By each command's name, without its dash.
std::map<std::string_view, std::string_view> command_purposes();

}  // namespace ladle::fs
