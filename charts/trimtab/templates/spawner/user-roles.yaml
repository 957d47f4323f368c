{{- /* Budgets and their records limit what a namespace spends, so its users may only read them. */ -}}
{{- $edit := list "agentconfigs" "tasks" "taskspawners" "workspaces" }}
{{- include "trimtab.userRoles" (dict "root" . "family" "spawner" "group" "kelos.dev" "edit" $edit "view" (list "taskbudgets" "taskrecords")) }}
