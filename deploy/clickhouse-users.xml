<!-- The read-only user of compose.yaml's ClickHouse. The image itself makes the writer. -->
<clickhouse>
  <profiles>
    <reader><readonly>2</readonly></reader>
  </profiles>
  <users>
    <reader>
      <password from_env="CAVITY_READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>reader</profile>
      <grants><query>GRANT SELECT, SHOW, dictGet, CREATE TEMPORARY TABLE ON *.*</query></grants>
    </reader>
  </users>
</clickhouse>
