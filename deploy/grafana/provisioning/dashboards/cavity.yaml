apiVersion: 1
providers:
  - name: cavity
    type: file
    options:
      path: /var/lib/grafana/dashboards
