#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "core/parallel.h"
#include "core/strings.h"
#include "db/mysql/mysql_connection.h"
#include "db/mysql/session_sql.h"
#include "db/sql_text.h"

// MySQL cannot hand a snapshot to another connection. But snapshots that open while nothing commits to a table are
// equal for that table, so one more connection holds a read lock for that moment.
namespace ladle {
namespace {

// Every table and view whose name appears in the statement. Locking a view locks its tables.
std::vector<std::string> tables_to_lock(MysqlConnection& connection, const std::string& sql) {
  const std::vector<std::string> words = words_of(sql);
  std::map<std::string, std::set<std::string>> names_by_database;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "." || (i + 1 < words.size() && words[i + 1] == ".")) continue;
    const bool is_qualified = i >= 2 && words[i - 1] == ".";
    names_by_database[is_qualified ? words[i - 2] : connection.settings().url.database].insert(
        connection.quote_text(words[i]));
  }
  std::vector<std::string> tables;
  for (const auto& [database, names] : names_by_database) {
    for (const auto& table :
         connection
             .execute(
                 fmt::format("SELECT TABLE_SCHEMA, TABLE_NAME, t.ENGINE, TRANSACTIONS FROM information_schema.TABLES t "
                             "LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE WHERE TABLE_SCHEMA = {} "
                             "AND TABLE_NAME IN ({})",
                             connection.quote_text(database), join(std::vector(names.begin(), names.end()), ", ")))
             .rows) {
      if (table[2] && table[3] != "YES") fail("{} is stored by {}, which has no snapshots", *table[1], *table[2]);
      const std::string name = connection.quote_name(*table[0]) + "." + connection.quote_name(*table[1]);
      if (!table[2] && !mysql::view_has_transactions(connection, name))
        fail("the tables behind the view {} have no snapshots", *table[1]);
      tables.push_back(name + " READ");
    }
  }
  return tables;
}

}  // namespace

std::unique_ptr<Connection> MysqlConnection::lock_tables(const std::string& sql) {
  ConnectionSettings same_host = settings_;
  same_host.url.hosts = {host_};
  auto connecting = std::async(std::launch::async, connect, same_host);
  const std::vector<std::string> tables = tables_to_lock(*this, sql);
  std::unique_ptr<Connection> locker = connecting.get();
  // Only outside autocommit does InnoDB lock too, and so wait for open writers on every version.
  locker->execute("SET autocommit = 0, lock_wait_timeout = 1, innodb_lock_wait_timeout = 1");
  if (!tables.empty()) locker->execute("LOCK TABLES " + join(tables, ", "));
  return locker;
}

bool MysqlConnection::end_snapshot() {
  execute("ROLLBACK");
  return true;
}

void MysqlConnection::share_snapshot(const std::string& sql, std::vector<std::unique_ptr<Connection>>& followers) {
  if (!followers.empty()) {
    try {
      const auto locker = lock_tables(sql);
      std::vector<Connection*> all = {locker.get(), this};
      for (const auto& follower : followers) all.push_back(follower.get());
      // Side by side, since writers wait meanwhile.
      std::vector<std::optional<std::string>> servers(all.size());
      parallel_for(all.size(), all.size(), [&](size_t i) {
        servers[i] = all[i]->execute(mysql::kServerIdentity).scalar();
        if (all[i] != locker.get()) mysql::start_snapshot(*all[i]);
      });
      if (std::ranges::count(servers, servers[0]) != std::ssize(all)) fail("the connections reached different servers");
      // If this succeeds, the lock was still held.
      locker->execute("UNLOCK TABLES");
      return;
    } catch (const Error& error) {
      throw_if_interrupted();
      log_fewer_readers(fmt::format("the table could not be locked for a moment ({})", error.what()));
      followers.clear();
      execute("ROLLBACK");
    }
  }
  mysql::start_snapshot(*this);
}

}  // namespace ladle
