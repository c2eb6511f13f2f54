package descent

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/descent/descent/dataset"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/metrics"
)

// This looks at what go doc -all prints: the exported declarations, without bodies.
func TestTheDocumentationShowsNothingInternal(t *testing.T) {
	for _, folder := range []string{".", "dataset", "datafile", "loss", "convex"} {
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

func TestPublicResultsHaveEveryField(t *testing.T) {
	var fit model.Fit
	var measured metrics.Metrics
	next := 0
	fill(reflect.ValueOf(&fit).Elem(), &next)
	fill(reflect.ValueOf(&measured).Elem(), &next)
	expectAlike(t, "Fit", reflect.ValueOf(publicFit(fit)), reflect.ValueOf(fit))
	expectAlike(t, "Metrics", reflect.ValueOf(publicMetrics(measured)), reflect.ValueOf(measured))
}

// fill gives every field a value of its own.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Struct:
		for k := range v.NumField() {
			fill(v.Field(k), next)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]float64{"metric": float64(*next)}))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(strconv.Itoa(*next))
	default:
		v.Set(reflect.ValueOf(*next).Convert(v.Type()))
	}
}

func expectAlike(t *testing.T, name string, public, internal reflect.Value) {
	t.Helper()
	switch {
	case !public.IsValid() || public.IsZero():
		t.Errorf("%s is not passed on", name)
	case internal.Kind() == reflect.Struct:
		for field, value := range internal.Fields() {
			expectAlike(t, name+"."+field.Name, public.FieldByName(field.Name), value)
		}
	case internal.Kind() == reflect.Pointer:
		expectAlike(t, name, public.Elem(), internal.Elem())
	case internal.Kind() == reflect.Slice:
		expectAlike(t, name, public.Index(0), internal.Index(0))
	case !reflect.DeepEqual(public.Interface(), internal.Interface()):
		t.Errorf("%s is %v, want %v", name, public, internal)
	}
}
