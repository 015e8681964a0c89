#!/usr/bin/env bash
# From a SQLite database to a partitioned ORC table, through a query, and back. Needs only `ladle` on PATH.
set -euo pipefail

work="$(cd "$(dirname "$0")/.." && pwd)/build/demo"
rm -rf "$work"
mkdir -p "$work"
cd "$work"
export LADLE_CLUSTER="$work/cluster"
shop=(--connect jdbc:sqlite:shop.db)

step() {
  printf '\n== %s\n' "$1"
  shift
  ladle "$@"
}

: > shop.db
step 'A shop database with 100,000 orders' eval "${shop[@]}" --query "
  CREATE TABLE orders (id INTEGER PRIMARY KEY, product TEXT, quantity INT, price DECIMAL(8,2), day DATE, region TEXT)"
ladle eval "${shop[@]}" --query "
  WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100000)
  INSERT INTO orders
  SELECT n, CASE n % 4 WHEN 0 THEN 'tea' WHEN 1 THEN 'rice' WHEN 2 THEN 'salt, coarse' ELSE '豆腐' END,
         1 + n % 7, (199 + n % 4 * 150) / 100.0, date('2024-01-01', '+' || (n % 366) || ' days'),
         CASE n % 3 WHEN 0 THEN 'north' WHEN 1 THEN 'south' ELSE 'west' END
  FROM numbers"
ladle eval "${shop[@]}" --query "CREATE TABLE revenue (region TEXT, product TEXT, orders INT, total DECIMAL(12,2))"

step 'An ORC table, partitioned by region' sql -e "
  CREATE TABLE orders (id bigint, product string, quantity int, price decimal(8,2), day date)
  PARTITIONED BY (region string) STORED AS ORC"

step 'Import the orders into it' import "${shop[@]}" --table orders --hcatalog-table orders

step 'Query it, and keep the answer' sql -e "
  SHOW PARTITIONS orders;
  CREATE TABLE revenue AS
  SELECT region, product, count(*) AS orders, sum(quantity * price) AS total
  FROM orders WHERE region <> 'west' AND month(day) <= 6
  GROUP BY region, product;
  SELECT * FROM revenue ORDER BY total DESC"

step 'Export the answer to the shop' export "${shop[@]}" --table revenue --hcatalog-table revenue

step 'Read it there' eval "${shop[@]}" --query "SELECT * FROM revenue ORDER BY total DESC"
