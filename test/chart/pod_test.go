//go:build integration

package chart

// The parts of Kubernetes' objects that these tests read.

type metadata struct {
	Name   string
	Labels map[string]string
}

type pod struct {
	Metadata metadata
	Spec     podSpec
}

func (p pod) component() string { return p.Metadata.Labels["app.kubernetes.io/component"] }

type podSpec struct {
	RestartPolicy                 string
	AutomountServiceAccountToken  *bool
	TerminationGracePeriodSeconds int
	Containers                    []container
	Volumes                       []struct {
		Name      string
		Projected struct {
			Sources []struct {
				Secret struct {
					Name  string
					Items []struct{ Key, Path string }
				}
			}
		}
	}
}

type container struct {
	Image         string
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef secretKey }
	}
	VolumeMounts    []struct{ Name, MountPath string }
	SecurityContext struct{ ReadOnlyRootFilesystem bool }
	Lifecycle       struct {
		PreStop struct{ Sleep struct{ Seconds int } }
	}
}

type secretKey struct {
	Name, Key string
	Optional  bool
}

// secretFiles returns the Secrets' keys that the container can read as files, by path.
func (s podSpec) secretFiles() map[string]secretKey {
	files := map[string]secretKey{}
	for _, mount := range s.Containers[0].VolumeMounts {
		for _, volume := range s.Volumes {
			if volume.Name != mount.Name {
				continue
			}
			for _, source := range volume.Projected.Sources {
				for _, item := range source.Secret.Items {
					files[mount.MountPath+"/"+item.Path] = secretKey{Name: source.Secret.Name, Key: item.Key}
				}
			}
		}
	}
	return files
}
