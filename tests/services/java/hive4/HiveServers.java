import com.unboundid.ldap.listener.InMemoryDirectoryServer;
import com.unboundid.ldap.listener.InMemoryDirectoryServerConfig;
import com.unboundid.ldap.listener.InMemoryListenerConfig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hive.service.auth.HiveAuthFactory;
import org.apache.hive.service.cli.CLIService;
import org.apache.hive.service.cli.thrift.ThriftBinaryCLIService;
import org.apache.hive.service.cli.thrift.ThriftCLIService;
import org.apache.hive.service.cli.thrift.ThriftHttpCLIService;
import org.apache.hive.service.cli.thrift.ThriftHttpServlet;
import org.apache.hive.service.rpc.thrift.TCLIService;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** One HiveServer2 with transactions, and a listener for each NAME in the settings test.hiveserver.NAME.*. */
final class HiveServers {
  static void start() throws Exception {
    HiveConf settings = new HiveConf();
    settings.set("hive.support.concurrency", "true");
    settings.set("hive.txn.manager", "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager");
    settings.set("hive.metastore.client.capabilities",
        "EXTREAD,EXTWRITE,HIVEBUCKET2,HIVEFULLACIDREAD,HIVEFULLACIDWRITE,HIVEMANAGESTATS,HIVESQL");
    String directory = settings.get("hive.server2.authentication.ldap.url");
    if (directory != null) {
      startLdap(new URI(directory).getPort());
    }
    CLIService sessions = new CLIService(null, true);
    sessions.init(settings);
    sessions.start();

    Map<String, HiveConf> listeners = new TreeMap<>();
    settings.getPropsWithPrefix("test.hiveserver.").forEach((key, value) -> {
      String[] parts = key.split("\\.", 2);
      listeners.computeIfAbsent(parts[0], name -> new HiveConf(settings)).set("hive.server2." + parts[1], value);
    });
    for (HiveConf own : listeners.values()) {
      boolean isHttp = own.get("hive.server2.transport.mode").equals("http");
      ThriftCLIService listener = isHttp ? new LoopbackHttpService(sessions) : new ThriftBinaryCLIService(sessions);
      listener.init(own);
      listener.start();
    }
  }

  private static void startLdap(int port) throws Exception {
    InMemoryDirectoryServerConfig config = new InMemoryDirectoryServerConfig("dc=ladle");
    config.setListenerConfigs(InMemoryListenerConfig.createLDAPConfig("ldap", InetAddress.getLoopbackAddress(), port, null));
    InMemoryDirectoryServer server = new InMemoryDirectoryServer(config);
    server.add("dn: dc=ladle", "objectClass: domain", "dc: ladle");
    server.add("dn: uid=alice,dc=ladle", "objectClass: inetOrgPerson", "uid: alice", "cn: a", "sn: a", "userPassword: w:nder land");
    server.startListening();
  }

  /** Hive's own listens on every interface, so its servlet gets a server of ours. */
  private static final class LoopbackHttpService extends ThriftHttpCLIService {
    LoopbackHttpService(CLIService sessions) {
      super(sessions);
    }

    @Override
    protected void initServer() {
      try {
        server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), hiveConf.getInt("hive.server2.thrift.port", 0)));
        hiveAuthFactory = new HiveAuthFactory(hiveConf, true);
        ThriftHttpServlet servlet = new ThriftHttpServlet(new TCLIService.Processor<>(this), new TBinaryProtocol.Factory(),
            cliService.getServiceUGI(), cliService.getHttpUGI(), hiveAuthFactory, hiveConf);
        new ServletContextHandler(server, "/").addServlet(new ServletHolder(servlet), "/cliservice/*");
        server.start();
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    }
  }
}
