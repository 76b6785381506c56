import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;

/**
 * Weka's side of cross-validation. The arguments are the number of tables, the seconds of warm-up, the seconds for
 * each table's repeats, a classifier's class and its options. Table N is N.arff, with its class last, and N.folds
 * holds each row's fold. Each table gives a line: the best seconds for all folds, and the accuracy.
 */
public class WekaFolds {
    public static void main(String[] arguments) throws Exception {
        WekaFolds[] tables = new WekaFolds[Integer.parseInt(arguments[0])];
        for (int number = 0; number < tables.length; number++) {
            tables[number] = new WekaFolds(number, arguments[3], Arrays.copyOfRange(arguments, 4, arguments.length));
        }
        long warm = deadline(arguments[1]);
        for (int turn = 0; System.nanoTime() < warm; turn++) {
            tables[turn % tables.length].rightInFold(0);
        }
        for (WekaFolds table : tables) {
            long end = deadline(arguments[2]), best = Long.MAX_VALUE;
            double accuracy;
            do {
                long start = System.nanoTime();
                accuracy = table.accuracy();
                best = Math.min(best, System.nanoTime() - start);
            } while (System.nanoTime() < end);
            System.out.println(best / 1e9 + " " + accuracy);
        }
    }

    private static long deadline(String seconds) {
        return System.nanoTime() + (long) (1e9 * Double.parseDouble(seconds));
    }

    private final String classifier;
    private final String[] options;
    private final Instances[] training, held;
    private final int rows;

    private WekaFolds(int number, String classifier, String[] options) throws Exception {
        this.classifier = classifier;
        this.options = options;
        Instances table;
        try (BufferedReader reader = Files.newBufferedReader(Path.of(number + ".arff"))) {
            table = new Instances(reader);
        }
        table.setClassIndex(table.numAttributes() - 1);
        rows = table.numInstances();
        int[] folds = Files.readAllLines(Path.of(number + ".folds")).stream().mapToInt(Integer::parseInt).toArray();
        training = new Instances[Arrays.stream(folds).max().getAsInt() + 1];
        held = new Instances[training.length];
        for (int fold = 0; fold < training.length; fold++) {
            training[fold] = new Instances(table, 0);
            held[fold] = new Instances(table, 0);
            for (int row = 0; row < rows; row++) {
                (folds[row] == fold ? held : training)[fold].add(table.instance(row));
            }
        }
    }

    private double accuracy() throws Exception {
        int right = 0;
        for (int fold = 0; fold < training.length; fold++) {
            right += rightInFold(fold);
        }
        return (double) right / rows;
    }

    private int rightInFold(int fold) throws Exception {
        // Weka blanks the options that it has read.
        Classifier model = (Classifier) weka.core.Utils.forName(Classifier.class, classifier, options.clone());
        model.buildClassifier(training[fold]);
        int right = 0;
        for (int row = 0; row < held[fold].numInstances(); row++) {
            if (model.classifyInstance(held[fold].instance(row)) == held[fold].instance(row).classValue()) {
                right++;
            }
        }
        return right;
    }
}
