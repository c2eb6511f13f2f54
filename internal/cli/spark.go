package cli

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/descent/descent"
	"github.com/descent/descent/internal/base/outfile"
	"github.com/descent/descent/internal/fitting"
	"github.com/descent/descent/internal/model"
	"github.com/descent/descent/internal/model/modelfile"
	"github.com/descent/descent/internal/read/folder"
	"github.com/descent/descent/internal/spark"
	"github.com/descent/descent/loss"
)

type sparkFlags struct {
	modelFlags
	cluster    spark.Cluster
	confs      []string
	logPath    string
	partitions uint
}

func lossParameterFlags() (flags []string) {
	for _, l := range loss.All() {
		if parameter := l.Profile().Parameter; parameter != nil {
			flags = append(flags, parameter.Name)
		}
	}
	return flags
}

func sparkCommand() *cobra.Command {
	var f sparkFlags
	c := &cobra.Command{
		Use:   "spark DATA... -o MODEL --master URL [flags] [-- spark-submit's options]",
		Short: "Fit a model on an Apache Spark cluster, with the same proof",
		Long: `Fit a model to tables or LIBSVM files at any path that Spark can read. This
binary is shipped with the job, so workers need only Spark and its Python.

The loss must be logistic, squared-hinge (for two classes) or squared, and the
penalty L2.`,
		Example: `  descent spark 'clicks/part-*' -o clicks.model --master spark://host:7077
  descent spark hdfs:///sales --target churn -o m --master yarn -- --num-executors 100`,
		Args: arguments(1, -1),
		RunE: f.run,
	}
	f.register(c)
	set := c.Flags()
	set.StringVar(&f.cluster.Master, "master", "", "the cluster's `URL`, or local[n] (default: as Spark is configured)")
	set.StringArrayVar(&f.confs, "conf", nil, "a Spark property, as `name=value`; may be repeated")
	set.UintVar(&f.partitions, "partitions", 0, "cut the input into about `n` partitions (default: one for each core)")
	set.StringVar(&f.cluster.Submit, "spark-submit", "", "the `program` (default: on the PATH, or under SPARK_HOME)")
	set.StringVar(&f.cluster.Binary, "worker-binary", "", "a `build` of this version for the workers' platform (default: this one)")
	set.DurationVar(&f.cluster.Wait, "wait", 90*time.Second, "give up if Spark has not started, or has no executor, for this `long`")
	set.StringVar(&f.logPath, "spark-log", "", "keep what Spark prints in `FILE`")
	f.fit.register(set)
	noteWays(set, fitting.Spark)
	for _, flag := range lossParameterFlags() {
		set.Lookup(flag).Hidden = true
	}
	set.Lookup("loss").Usage = "the `loss`: " + strings.Join(spark.LossNames(), ", ") + " (default: logistic for classes, else squared)"
	return c
}

func sparkWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "spark-worker SETUP [PARTITION]", Hidden: true, Args: arguments(1, 2),
		RunE: func(c *cobra.Command, args []string) error {
			return spark.Work(c.Context(), args, c.InOrStdin(), c.OutOrStdout())
		},
	}
}

func (f *sparkFlags) job(c *cobra.Command, args []string) (job spark.Job, err error) {
	job.Paths = args
	if c.ArgsLenAtDash() >= 0 {
		job.Paths, f.cluster.Options = args[:c.ArgsLenAtDash()], args[c.ArgsLenAtDash():]
	}
	for _, conf := range f.confs {
		f.cluster.Options = append(f.cluster.Options, "--conf", conf)
	}
	if job.Fit, err = f.fit.options(); err != nil {
		return job, err
	}
	if err := cmp.Or(checkFlagsFor(fitting.Spark, c.Flags()), job.Check()); err != nil {
		return job, err
	}
	switch {
	case f.fit.data.crosses != nil && f.fit.data.opts.HashBits == 0:
		return job, wrongCallf("on Spark --cross needs --hash-bits")
	case len(job.Paths) == 0 || slices.Contains(job.Paths, "-"):
		return job, wrongCallf("name a path that Spark can read, before any --")
	case f.cluster.Wait <= 0:
		return job, wrongCallf("--wait must be above 0, such as 5m")
	}
	job.Partitions = int(min(f.partitions, math.MaxInt32))
	job.Read, err = f.fit.data.forTraining(job.Fit)
	return job, err
}

func (f *sparkFlags) run(c *cobra.Command, args []string) error {
	job, err := f.job(c, args)
	if err != nil {
		return err
	}
	inputs := slices.Clone(job.Paths)
	for _, path := range job.Paths {
		inputs = append(inputs, localFiles(path)...)
	}
	if err := f.check(inputs); err != nil {
		return err
	}
	self, err := os.Executable()
	f.cluster.Binary = cmp.Or(f.cluster.Binary, self)
	if f.cluster.Binary == "" {
		return err
	}
	if f.logPath != "" {
		log, err := f.createLog(inputs)
		if err != nil {
			return err
		}
		defer log.Close()
		f.cluster.Log = log
	}
	bar, start := startProgress(job.Fit.Tolerance), time.Now()
	job.Fit.Progress = bar.show
	result, err := spark.Train(c.Context(), f.cluster, job)
	bar.stop()
	if err != nil {
		return err
	}
	t := trained{
		model: model.Wrap[descent.Model](result.Model), notes: result.Notes, partitions: result.Partitions,
		took: seconds{result.Read.Sub(start).Seconds(), time.Since(result.Read).Seconds()},
	}
	if err := modelfile.Kind.Write(c.Context(), f.modelPath, t.model.Write); err != nil {
		return err
	}
	return f.validateAndReport(c, t)
}

func (f *sparkFlags) createLog(inputs []string) (*os.File, error) {
	if outfile.Same(f.logPath, f.modelPath) && f.logPath != os.DevNull {
		return nil, wrongCallf("the log and the model need files of their own")
	}
	if err := outfile.Check(f.logPath, append(inputs, f.validate)...); err != nil {
		return nil, err
	}
	log, err := sparkLogKind.Create(f.logPath)
	if err == nil {
		_, _ = log.WriteString(sparkLogTitle) // a log that cannot be written does not stop a fit
	}
	return log, err
}

// localFiles returns those that a pattern or a folder stands for on this machine.
func localFiles(path string) []string {
	path = strings.TrimPrefix(path, "file:")
	matched, _ := filepath.Glob(path) // a pattern that only Spark understands matches nothing
	var inside []string
	for _, match := range matched {
		if files, _, err := folder.List([]string{match}); err == nil {
			for _, file := range files {
				inside = append(inside, file.Path)
			}
		}
	}
	return append(matched, inside...)
}
