package io.lineagelab.connect.lineage;

import java.util.List;
import java.util.Locale;

/** Orders as JSON, and the ways in which one can be malformed. */
final class Orders {
  static final String COLUMNS =
      "[order_id:string, customer_email:string, item:string, price:number, supplier:string, bid_time:string]";
  static final String VALID = numbered(0);
  static final String RENAMED = VALID.replace("\"price\"", "\"amount\"");
  static final String EXTRA_FIELD = VALID.replace("}", ",\"coupon\":\"x\"}");
  static final String MISSING_FIELD = VALID.replace("\"item\":\"lamp\",", "");
  static final String NULL_FIELD = VALID.replace("\"lamp\"", "null");
  static final String WRONG_TYPE = VALID.replace("0.50", "\"free\"");
  static final List<String> STRAYS =
      List.of(EXTRA_FIELD, MISSING_FIELD, NULL_FIELD, WRONG_TYPE, "[" + VALID + "]", "{\"order_id\":", "{\"ping\":1}");

  private Orders() {}

  static String numbered(int number) {
    return String.format(Locale.ROOT, "{\"order_id\":\"order-%08d\",\"customer_email\":\"c%d@example.com\","
        + "\"item\":\"lamp\",\"price\":%d.50,\"supplier\":\"Acme\",\"bid_time\":\"2026-01-01T00:00:00Z\"}",
        number, number % 997, number % 100);
  }
}
