package cli_test

import (
	"strings"
	"testing"
)

func TestAPackageThatNoPolicyCapsIsPointedOut(t *testing.T) {
	startExample(t)
	const remark = "none of its labels has a policy"
	for labels, want := range map[string]bool{"campaign:24": true, "brand:1,campaign:42": false, "--no-labels": false} {
		if status, _, remarks := capline(t, "", "package", "put", "s.example", "p1", labels); status != 0 || strings.Contains(remarks, remark) != want {
			t.Errorf("%s: status %d: %s", labels, status, remarks)
		}
	}
}
