# All that Muster needs. Apply it in the agents' namespace, and bind it to whoever runs Muster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: muster
rules:
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, create, patch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get]
  # An exec over a WebSocket is a GET, which newer clusters also check as a create.
  - apiGroups: ['']
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [delete]
  - apiGroups: ['']
    resources: [events]
    verbs: [list]
