package descent

import (
	"encoding/json"
	"errors"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"math"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/datafile"
	"github.com/descent/descent/dataset"
)

// This looks at what go doc -all prints: the exported declarations, without bodies.
func TestTheDocumentationShowsNothingInternal(t *testing.T) {
	for _, folder := range []string{".", "dataset", "datafile", "loss", "convex", "spec"} {
		positions := token.NewFileSet()
		internal := map[string]bool{}
		var files []*ast.File
		paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
		for _, name := range paths {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				name := path.Base(imported)
				if spec.Name != nil {
					name = spec.Name.Name
				}
				internal[name] = internal[name] || strings.Contains(imported, "/internal/")
			}
		}
		docs, err := doc.NewFromFiles(positions, files, folder)
		if err != nil || len(docs.Types) == 0 {
			t.Fatalf("%s has no types: %v", folder, err)
		}
		for _, declaration := range declarations(docs) {
			ast.Inspect(declaration, func(node ast.Node) bool {
				if name, ok := node.(*ast.SelectorExpr); ok {
					if from, ok := name.X.(*ast.Ident); ok && internal[from.Name] {
						t.Errorf("%s shows %s.%s", positions.Position(name.Pos()), from.Name, name.Sel.Name)
					}
				}
				return true
			})
		}
	}
}

func declarations(p *doc.Package) (all []ast.Node) {
	add := func(values []*doc.Value, functions []*doc.Func) {
		for _, value := range values {
			all = append(all, value.Decl)
		}
		for _, function := range functions {
			all = append(all, function.Decl.Type)
		}
	}
	add(p.Consts, p.Funcs)
	add(p.Vars, nil)
	for _, t := range p.Types {
		all = append(all, t.Decl)
		add(t.Consts, t.Funcs)
		add(t.Vars, t.Methods)
	}
	return all
}

// Embedding could promote an internal method without its name appearing in any declaration.
func TestOpaqueTypesPromoteNothing(t *testing.T) {
	for _, opaque := range []reflect.Type{reflect.TypeFor[Model](), reflect.TypeFor[dataset.Dataset]()} {
		if inside := reflect.PointerTo(opaque.Field(0).Type); inside.NumMethod() > 0 {
			t.Errorf("%v has the method %s", opaque, inside.Method(0).Name)
		}
	}
	for method := range reflect.TypeFor[dataset.Schema]().Methods() {
		if method.IsExported() {
			t.Errorf("a schema has the method %s", method.Name)
		}
	}
}

func TestAFitMarshalsWhole(t *testing.T) {
	for _, fit := range []Fit{{Objective: 0.25, L2: 0.5, Run: &Run{Steps: 7}}, {L2: math.Inf(1), Tuning: &Tuning{Folds: 3}}} {
		var back Fit
		if encoded, err := json.Marshal(fit); err != nil || json.Unmarshal(encoded, &back) != nil || !reflect.DeepEqual(back, fit) {
			t.Errorf("%+v comes back as %+v (%v)", fit, back, err)
		}
	}
}

func TestAnErrorCarriesItsOptions(t *testing.T) {
	_, err := NewLearner(Options{NonNegative: true})
	if named, is := errors.AsType[OptionError](err); !is || named.Options()[0] != "NonNegative" || !errors.Is(err, datafile.ErrOptions) {
		t.Errorf("got %v", err)
	}
}
