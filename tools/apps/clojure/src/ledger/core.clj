(ns ledger.core
  "Sums a ledger, passing it through CSV, JSON and Transit."
  (:require [clojure.data.csv :as csv]
            [clojure.data.json :as json]
            [cognitect.transit :as transit])
  (:import [java.io ByteArrayInputStream ByteArrayOutputStream])
  (:gen-class))

(defrecord Entry [account cents])

(defn- through-transit [value encoding]
  (let [out (ByteArrayOutputStream.)]
    (transit/write (transit/writer out encoding) value)
    (transit/read (transit/reader (ByteArrayInputStream. (.toByteArray out)) encoding))))

(defn -main [& _]
  (let [entries (for [[account cents] (csv/read-csv "oak,300\nash,400\noak,50")]
                  (->Entry account (parse-long cents)))
        totals (update-vals (group-by :account entries) #(transduce (map :cents) + %))
        copy (reduce through-transit (json/read-str (json/write-str totals)) [:json :msgpack])]
    (assert (= {"oak" 350 "ash" 400} copy))))
