// Package chart tests the Helm chart in deploy/helm/capline, behind the integration tag.
//
// The chart is installed into a real Kubernetes control plane: etcd, the API server and
// the controller manager, which makes the pods. There is no container runtime, so a
// stand-in for the kubelet runs each pod's program as a child process, with the pod's
// arguments, environment and files.
package chart
