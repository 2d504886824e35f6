<?xml version="1.0" encoding="UTF-8"?>
<!-- Pins the jars that connect/fetch downloads. Each profile is one directory of jars; nothing is compiled. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>wallet_ext</groupId>
  <artifactId>jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <kafka.version>4.3.2</kafka.version>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>kafka</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>kafka_2.13</artifactId>
          <version>${kafka.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>connect-runtime</artifactId>
          <version>${kafka.version}</version>
        </dependency>
        <dependency>
          <groupId>org.apache.kafka</groupId>
          <artifactId>kafka-tools</artifactId>
          <version>${kafka.version}</version>
          <exclusions>
            <exclusion><groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId></exclusion>
            <exclusion><groupId>org.rocksdb</groupId><artifactId>*</artifactId></exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-simple</artifactId>
          <version>1.7.36</version>
        </dependency>
      </dependencies>
    </profile>

    <profile>
      <id>sink</id>
      <dependencies>
        <!-- From 3.2 on, one record with a repeated header name stops this sink permanently. -->
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-jdbc</artifactId>
          <version>3.1.2.Final</version>
          <exclusions>
            <!-- A second Jackson clashes with the worker's modules when Hibernate starts. -->
            <exclusion><groupId>com.fasterxml.jackson.core</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>com.fasterxml.jackson.datatype</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>com.microsoft.sqlserver</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>com.mysql</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>com.oracle.database.jdbc</groupId><artifactId>*</artifactId></exclusion>
            <exclusion><groupId>org.mariadb.jdbc</groupId><artifactId>*</artifactId></exclusion>
          </exclusions>
        </dependency>
        <!-- The sink asks for 0.9.5.5, which has published vulnerabilities. -->
        <dependency>
          <groupId>com.mchange</groupId>
          <artifactId>c3p0</artifactId>
          <version>0.14.1</version>
        </dependency>
        <dependency>
          <groupId>org.postgresql</groupId>
          <artifactId>postgresql</artifactId>
          <version>42.7.13</version>
        </dependency>
      </dependencies>
    </profile>

    <profile>
      <id>source</id>
      <dependencies>
        <dependency>
          <groupId>io.debezium</groupId>
          <artifactId>debezium-connector-postgres</artifactId>
          <version>3.7.1.Final</version>
          <exclusions>
            <exclusion><groupId>org.apache.kafka</groupId><artifactId>*</artifactId></exclusion>
          </exclusions>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
