#include "storage/cluster.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "core/error.h"
#include "core/strings.h"

namespace ladle {
namespace {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? std::optional<std::string>(value) : std::nullopt;
}

std::string configuration_directory(const char* variable, const char* home_variable, const char* below_home,
                                    const char* standard) {
  if (const auto directory = environment(variable)) {
    if (!std::filesystem::is_directory(*directory)) fail("{} names {}, which is not a directory", variable, *directory);
    return *directory;
  }
  const auto home = environment(home_variable);
  return home && std::filesystem::is_directory(*home + below_home) ? *home + below_home : standard;
}

Location home_state_directory() {
  const auto home = environment("HOME");
  const passwd* user = home ? nullptr : getpwuid(geteuid());
  if (!home && !user) fail("there is no home directory: set HOME or pass --cluster");
  return Location::local(home ? *home : user->pw_dir) / ".ladle";
}

bool load_if_present(Configuration& settings, const std::string& directory, const char* name) {
  const std::string path = directory + "/" + name;
  if (!std::filesystem::exists(path)) return false;
  settings.load(path);
  return true;
}

// "hdfs" of hdfs://nn/a and "file" of file:/a; empty for a plain path.
std::string scheme_of(std::string_view path) {
  const size_t colon = path.find(":/");
  return colon != std::string_view::npos && path.find('/') > colon ? to_lower(path.substr(0, colon)) : "";
}

}  // namespace

Cluster::Cluster(const Options& options) {
  const std::optional<std::string> named = options.directory ? options.directory : environment("LADLE_CLUSTER");
  const std::string hadoop =
      named ? *named : configuration_directory("HADOOP_CONF_DIR", "HADOOP_HOME", "/etc/hadoop", "/etc/hadoop/conf");
  const std::string hive =
      named ? *named : configuration_directory("HIVE_CONF_DIR", "HIVE_HOME", "/conf", "/etc/hive/conf");
  for (const auto& [directory, name] :
       {std::pair(hadoop, "core-site.xml"), {hadoop, "hdfs-site.xml"}, {hive, "hive-site.xml"}}) {
    if (!load_if_present(settings_, directory, name)) continue;
    if (embedded_) site_directory_ = directory;
    embedded_ = false;
  }
  if (embedded_ && !named && !options.may_use_home && !options.overrides.get("fs.defaultFS")) {
    fail("no cluster is configured: set HADOOP_CONF_DIR, or name an embedded one with --cluster or LADLE_CLUSTER");
  }
  state_directory_ = embedded_ && named ? Location::local(*named) : home_state_directory();
  load_if_present(settings_, configuration_directory("SQOOP_CONF_DIR", "SQOOP_HOME", "/conf", "/etc/sqoop/conf"),
                  "sqoop-site.xml");
  load_if_present(settings_, embedded_ ? state_directory_.path() : site_directory_, "sqoop-site.xml");
  settings_.merge(options.overrides);
}

std::string Cluster::description() const {
  return embedded_ ? "embedded cluster " + state_directory_.to_string() : "cluster configured in " + site_directory_;
}

Location Cluster::warehouse() const {
  if (const auto configured = settings_.get("hive.metastore.warehouse.dir")) return resolve(*configured);
  return embedded_ ? state_directory_ / "warehouse" : resolve("/user/hive/warehouse");
}

Location Cluster::resolve(std::string_view path) const {
  const std::string default_uri =
      settings_.get("fs.defaultFS").value_or(settings_.get("fs.default.name").value_or("file:///"));
  const std::string own_scheme = scheme_of(path);
  const std::string scheme = own_scheme.empty() ? scheme_of(default_uri) : own_scheme;
  if (scheme != "file" && default_uri != "local") {
    fail("cannot reach {}: {}:// is not supported; for a local path write file:///...", path, scheme);
  }
  if (own_scheme.empty()) return Location::local(path);
  std::string_view rest = path.substr(own_scheme.size() + 1);
  if (rest.starts_with("//localhost/")) rest.remove_prefix(std::string_view("//localhost").size());
  if (rest.starts_with("//") && !rest.starts_with("///")) fail("{} names a host; write file:///...", path);
  return Location::local(rest.substr(rest.starts_with("///") ? 2 : 0));
}

void Cluster::require_removable(const Location& location) const {
  static const std::vector<std::string> kSystemDirectories = {
      "/apps", "/bin",  "/boot", "/dev",  "/etc", "/home", "/lib", "/lib64", "/media", "/mnt", "/opt",
      "/proc", "/root", "/run",  "/sbin", "/srv", "/sys",  "/tmp", "/user",  "/usr",   "/var",
  };
  const Location target = location.canonical();
  std::vector<Location> kept = {warehouse().canonical(), state_directory_.canonical()};
  for (const std::string& path : kSystemDirectories) {
    kept.push_back(location.with_path(path));
    if (location == kept.back()) kept.push_back(target);
  }
  for (const std::string& path : location.file_system().protected_directories())
    kept.push_back(location.with_path(path));
  for (const Location& directory : kept) {
    if (!target.contains(directory)) continue;
    fail("refusing to remove {}: it is or holds {}, a system, home, working or warehouse directory",
         location.to_string(), directory.to_string());
  }
}

}  // namespace ladle
