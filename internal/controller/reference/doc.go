// Package reference is the way into the reference controller: its command, its historic bugs and its subject file.
//
// The reference controller is a small serverless platform, modelled on Fission's multi-tenant control plane and built on
// package controller. A namespace is its tenant while it has the label fission.io/managed=true. Its CRDs, RBAC and
// subject files are in the folder subject. The CRDs share Fission's group but not its schema, so never install them in
// a cluster that runs Fission. Package api/v1 has the types; after changing them, run make generate.
//
// # Components
//
// The executor gives each Function a pod, in one of three ways. Poolmgr keeps poolSize warm pods for an Environment, and
// takes one out of the pool and specializes it on a function's first call. Newdeploy keeps a Deployment and a headless
// Service for each Function, on its Environment's image. Container does the same on the Function's own image. A cache
// remembers each function's pod by name, UID and address. Its reaper drops idle entries, and poolmgr then deletes the pod.
//
// The buildermgr keeps a builder Deployment for each Environment that has a builderImage, and builds each generation of
// a Package in a builder pod.
//
// The router proxies /NAMESPACE/PATH to the pod of the function that an HTTPTrigger names. It answers 404 if no tenant
// has that route, 503 if the function is missing or has no pod within --cold-start-wait, and 502 if the pod does not answer.
//
// Pods are reached at their own IP and first container port. POST /specialize loads a function, POST /build builds
// source, and calls go to /function with the trigger's path in X-Fission-Path.
//
// Components in one process share watches, so a tenant has seven. Everything that the platform makes has an owner
// reference and a name derived from its owner's UID, so a repeated write makes no duplicate. Failed writes are retried
// with back-off. When a tenant leaves, its routes answer 404, its calls in flight are cancelled, and no further request
// is made about it. Its Deployments stay until their owners are deleted.
//
// # Subject files
//
// subject.yaml runs one process. subject-split.yaml runs one for each component, each under its own ServiceAccount.
// Both shorten the intervals so that scenarios take seconds. The probe route involves only the router: a trigger for a
// missing function must answer 503 and not 404. The probes newdeploy, poolmgr and container call a function, builder
// expects the builder Deployment, and package a finished build. In both files a helper process, which --pod-stub selects,
// answers for the fake Pods as package podstub describes.
//
// # Limits
//
//   - Functions have no code of their own: a built Package is not delivered to pods.
//   - Dedicated Deployments have one replica and are never scaled. Connections to pods are not reused.
//   - After a restart, a specialized pod is reaped only once its function has been called again or deleted.
//   - There is no leader election, so run one copy of each component.
//   - The executor's and the admin's listeners have no authentication.
//   - It reads --kubeconfig, then $KUBECONFIG, then the pod's account. It never uses ~/.kube/config unless that is named.
package reference
