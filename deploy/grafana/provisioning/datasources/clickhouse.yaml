apiVersion: 1
datasources:
  - name: cavity
    uid: cavity
    type: grafana-clickhouse-datasource
    isDefault: true
    jsonData:
      host: $CAVITY_CLICKHOUSE_HOST
      port: 9000
      protocol: native
      defaultDatabase: $CAVITY_CLICKHOUSE_DATABASE
      username: $CAVITY_READER_USER
    secureJsonData:
      password: $CAVITY_READER_PASSWORD
