<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.lineagelab</groupId>
    <artifactId>connectors</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>lineage-smt</artifactId>
  <name>OpenLineage transform for Kafka Connect</name>

  <dependencies>
    <dependency>
      <groupId>io.openlineage</groupId>
      <artifactId>openlineage-java</artifactId>
      <version>${openlineage.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-annotations</artifactId>
      <version>${jackson.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <!-- The jar may be put in a sink's own plugin folder, beside other versions of these libraries. -->
          <relocations>
            <relocation>
              <pattern>com.fasterxml</pattern>
              <shadedPattern>io.lineagelab.shaded.com.fasterxml</shadedPattern>
            </relocation>
            <relocation>
              <pattern>io.micrometer</pattern>
              <shadedPattern>io.lineagelab.shaded.io.micrometer</shadedPattern>
            </relocation>
            <relocation>
              <pattern>io.openlineage</pattern>
              <shadedPattern>io.lineagelab.shaded.io.openlineage</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.HdrHistogram</pattern>
              <shadedPattern>io.lineagelab.shaded.org.HdrHistogram</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.apache.commons</pattern>
              <shadedPattern>io.lineagelab.shaded.org.apache.commons</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.apache.hc</pattern>
              <shadedPattern>io.lineagelab.shaded.org.apache.hc</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.jspecify</pattern>
              <shadedPattern>io.lineagelab.shaded.org.jspecify</shadedPattern>
            </relocation>
            <relocation>
              <pattern>org.yaml</pattern>
              <shadedPattern>io.lineagelab.shaded.org.yaml</shadedPattern>
            </relocation>
          </relocations>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
