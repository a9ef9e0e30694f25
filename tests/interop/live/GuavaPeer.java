import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnel;
import com.google.common.hash.Funnels;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;

/** Guava's side of guava.sh. It takes filter_client's commands, and also "merge FILE FILE". */
public final class GuavaPeer {
  private static Funnel<String> funnelFor(String type) {
    switch (type) {
      case "string":
        return (key, sink) -> Funnels.stringFunnel(UTF_8).funnel(key, sink);
      case "int32":
        return (key, sink) -> Funnels.integerFunnel().funnel(Integer.valueOf(key), sink);
      case "int64":
        return (key, sink) -> Funnels.longFunnel().funnel(Long.valueOf(key), sink);
      default:
        return (key, sink) -> sink.putDouble(Double.parseDouble(key));
    }
  }

  private static BloomFilter<String> read(String file, Funnel<String> funnel) throws IOException {
    try (InputStream in = new FileInputStream(file)) {
      return BloomFilter.readFrom(in, funnel);
    }
  }

  public static void main(String[] words) throws IOException {
    Funnel<String> funnel = funnelFor(words[0]);
    BloomFilter<String> filter =
        words[1].equals("build")
            ? BloomFilter.create(funnel, Long.parseLong(words[2]), Double.parseDouble(words[3]))
            : read(words[2], funnel);
    BufferedReader keys = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    if (words[1].equals("probe")) {
      keys.lines().forEach(key -> System.out.print(filter.mightContain(key) ? 1 : 0));
    } else {
      if (words[1].equals("merge")) {
        filter.putAll(read(words[3], funnel));
      }
      keys.lines().forEach(filter::put);
      filter.writeTo(System.out);
    }
    System.out.flush();
  }
}
