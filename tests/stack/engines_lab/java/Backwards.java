import org.apache.flink.table.functions.ScalarFunction;

public final class Backwards extends ScalarFunction {
  private static final long serialVersionUID = 1;

  public String eval(String text) {
    return new StringBuilder(text).reverse().toString();
  }
}
