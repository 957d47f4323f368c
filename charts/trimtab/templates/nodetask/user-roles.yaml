{{- include "trimtab.userRoles" (dict "root" . "family" "nodetask" "group" "ops.trimtab.dev" "edit" (list "nodetasks")) }}
