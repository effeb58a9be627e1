package cluster

import (
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// WriteKubeconfig returns the path of an administrator's kubeconfig, which Stop removes.
func (c *Cluster) WriteKubeconfig() (string, error) {
	return c.writeKubeconfig("kubeconfig", c.adminToken)
}

func (c *Cluster) writeKubeconfig(file, token string) (string, error) {
	const name = "kubechurn"
	path := filepath.Join(c.Dir, file)
	return path, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
