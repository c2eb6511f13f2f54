//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	goCommand  = regexp.MustCompile(`(?m)^go .*$`)
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[#)]`)
)

// Each page's sh blocks run in turn, in a folder of their own.
func TestTheManualsCommandsRunAndItsLinksLead(t *testing.T) {
	root, _ := filepath.Abs("../..")
	pages, _ := filepath.Glob(root + "/docs/*.md")
	for _, page := range append(pages, root+"/README.md", root+"/ARCHITECTURE.md") {
		content, err := os.ReadFile(page)
		folder := t.TempDir()
		if err != nil || os.Symlink(root+"/examples", folder+"/examples") != nil {
			t.Fatal(err)
		}
		for _, block := range shellBlock.FindAllStringSubmatch(string(content), -1) {
			script := goCommand.ReplaceAllString(strings.ReplaceAll(block[1], "go run ./cmd/descent", "descent"), "")
			if _, err := exec.LookPath("curl"); err != nil && strings.Contains(script, "curl") && os.Getenv("DESCENT_NO_SKIP") == "" {
				continue
			}
			c := exec.Command("sh", "-e", "-c", script)
			c.Dir = folder
			if out, err := c.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s\n%s", page, err, script, out)
			}
		}
		for _, link := range localLink.FindAllStringSubmatch(string(content), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
