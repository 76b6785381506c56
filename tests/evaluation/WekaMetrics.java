import java.util.Scanner;
import weka.classifiers.Evaluation;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Prints Weka's metrics of given cross-validated predictions.
 * Input: the numbers of rows, classes and folds; then each row's fold, class, weight and probabilities.
 */
public class WekaMetrics {
    public static void main(String[] arguments) throws Exception {
        Scanner input = new Scanner(System.in);
        int rows = input.nextInt(), classes = input.nextInt(), folds = input.nextInt();
        FastVector labels = new FastVector(), attributes = new FastVector();
        for (int at = 0; at < classes; at++) labels.addElement("c" + at);
        attributes.addElement(new Attribute("class", labels));
        Instances data = new Instances("rows", attributes, rows);
        data.setClassIndex(0);
        int[] fold = new int[rows];
        double[][] probabilities = new double[rows][classes];
        for (int row = 0; row < rows; row++) {
            fold[row] = (int) number(input);
            double[] actual = {number(input)};
            data.add(new Instance(number(input), actual));
            for (int at = 0; at < classes; at++) probabilities[row][at] = number(input);
        }
        Evaluation found = new Evaluation(data);
        for (int held = 0; held < folds; held++) {
            Instances training = new Instances(data, 0);
            for (int row = 0; row < rows; row++) if (fold[row] != held) training.add(data.instance(row));
            found.setPriors(training);
            for (int row = 0; row < rows; row++) {
                if (fold[row] == held) found.evaluateModelOnceAndRecordPrediction(probabilities[row], data.instance(row));
            }
        }
        print("accuracy", found.pctCorrect() / 100);
        print("kappa", found.kappa());
        print("mae", found.meanAbsoluteError());
        print("rmse", found.rootMeanSquaredError());
        print("relative_mae", found.relativeAbsoluteError() / 100);
        print("relative_rmse", found.rootRelativeSquaredError() / 100);
        print("log_loss", found.SFMeanSchemeEntropy() * Math.log(2));
        print("weighted_f1", found.weightedFMeasure());
        print("weighted_roc_auc", found.weightedAreaUnderROC());
        for (int at = 0; at < classes; at++) {
            print("tp_rate:" + at, found.truePositiveRate(at));
            print("fp_rate:" + at, found.falsePositiveRate(at));
            print("specificity:" + at, found.trueNegativeRate(at));
            print("precision:" + at, found.precision(at));
            print("recall:" + at, found.recall(at));
            print("f:" + at, found.fMeasure(at));
            print("roc_auc:" + at, found.areaUnderROC(at));
            for (int other = 0; other < classes; other++) print(at + " as " + other, found.confusionMatrix()[at][other]);
        }
    }

    static double number(Scanner input) {
        return Double.parseDouble(input.next());
    }

    static void print(String name, double value) {
        System.out.println(name + "=" + value);
    }
}
