import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileInputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** The metastore creates its other tables by itself, but not those that transactional tables need. */
final class Transactions {
  private static final String TABLE_NAMES_ARE_BARE = "(?s)(CREATE TABLE|INSERT INTO) (?!SEQUENCE_TABLE)[A-Z_]+[ (].*";

  static void createTables(String url) throws Exception {
    try (Connection database = DriverManager.getConnection(url, "APP", "mine");
        Statement statement = database.createStatement()) {
      String schema = schema();
      String section = schema.substring(schema.indexOf("CREATE TABLE TXNS")).replaceAll("--.*", "");
      for (String sql : section.split(";")) {
        if (sql.strip().matches(TABLE_NAMES_ARE_BARE)) {
          statement.execute(sql);
        }
      }
    }
  }

  private static String schema() throws Exception {
    String[] classPath = System.getProperty("java.class.path").split(File.pathSeparator);
    String archive = Arrays.stream(classPath).filter(entry -> entry.endsWith(".tar.gz")).findAny().orElseThrow();
    try (TarArchiveInputStream files = new TarArchiveInputStream(new GZIPInputStream(new FileInputStream(archive)))) {
      while (!files.getNextEntry().getName().endsWith("/hive-schema-4.0.0.derby.sql")) {}
      return new String(files.readAllBytes(), UTF_8);
    }
  }
}
