apiVersion: kelos.dev/v1alpha2
kind: TaskBudget
metadata:
  name: daily
spec:
  taskSelector: {}
  period: {type: Daily, timezone: Europe/Paris}
  maxCostUSD: 20 # only claude-code reports cost
  maxOutputTokens: 1000000
  maxTasks: 50
