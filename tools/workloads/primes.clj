(require '[clojure.string :as string] '[clojure.pprint :as pprint])

(defn prime? [n] (not-any? #(zero? (mod n %)) (take-while #(<= (* % %) n) (iterate inc 2))))
(def primes (into [] (filter prime?) (range 2 400000)))

(defmulti shape #(mod (count %) 2))
(defmethod shape 0 [text] (string/reverse text))
(defmethod shape 1 [text] (string/upper-case text))

(def index
  (reduce (fn [all n] (update-in all [(mod n 101) (shape (Long/toString (mod n 5000) 36))] (fnil inc 0)))
          {} (range 600000)))

(pprint/pprint (sort (frequencies (map - (rest primes) primes))))
(println (hash index))
