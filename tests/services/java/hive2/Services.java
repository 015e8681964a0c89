import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;

/** Hive 2's metastore, and an HttpFS gateway. */
final class Services {
  static void start(TestCluster cluster) throws Exception {
    TestCluster.startListener(Integer.getInteger("httpfs.port"), () -> HttpFSServerWebServer.main(new String[0]));
    Metastore metastore = new Metastore();
    metastore.start();
    cluster.offerRestart("/metastore", metastore);
  }
}
