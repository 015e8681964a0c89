import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.fs.http.server.HttpFSServerWebServer;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive 2's metastore, and an HttpFS gateway. */
final class Services {
  static void start(TestCluster cluster) throws Exception {
    TestCluster.startListener(Integer.getInteger("httpfs.port"), () -> HttpFSServerWebServer.main(new String[0]));

    // Hive 2's own main method listens on every interface, so its handler gets a socket of ours.
    HiveConf settings = new HiveConf();
    int port = settings.getIntVar(HiveConf.ConfVars.METASTORE_SERVER_PORT);
    IHMSHandler handler = RetryingHMSHandler.getProxy(settings, new HiveMetaStore.HMSHandler("test", settings, false), false);
    TServerSocket socket = new TServerSocket(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    TThreadPoolServer.Args server = new TThreadPoolServer.Args(socket)
        .processor(new TUGIBasedProcessor<>(handler))
        .transportFactory(new TUGIContainingTransport.Factory());
    TestCluster.startListener(port, new TThreadPoolServer(server)::serve);
  }
}
