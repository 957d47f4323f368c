apiVersion: kelos.dev/v1alpha2
kind: TaskSpawner
metadata:
  name: reviews
spec:
  when:
    githubPullRequests:
      labels: [agent]
      reviewState: changes_requested
      # The App that opens these pull requests, and those who may ask for changes.
      commentPolicy: {allowedUsers: ["acme-agent[bot]"], minimumPermission: write}
  maxConcurrency: 3
  taskTemplate:
    worker:
      type: claude-code
      credentials: {type: api-key, secretRef: {name: anthropic}}
      workspaceRef: {name: shop}
    branch: "{{.Branch}}"
    promptTemplate: "Make the changes that the review of {{.URL}} asks for: {{.ReviewComments}}"
