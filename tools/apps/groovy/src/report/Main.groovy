package report

import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import groovy.text.SimpleTemplateEngine
import groovy.transform.Canonical
import groovy.xml.MarkupBuilder
import groovy.xml.XmlSlurper
import groovy.yaml.YamlSlurper

@Canonical
class Board {
    String wood
    int length
}

/** Turns YAML into JSON, XML and a line of text. */
class Main {
    static void main(String[] args) {
        def parsed = new YamlSlurper().parseText('[{wood: oak, length: 3}, {wood: ash, length: 4}]')
        def boards = new JsonSlurper().parseText(JsonOutput.toJson(parsed)).collect { new Board(it.wood, it.length) }
        def xml = new StringWriter()
        new MarkupBuilder(xml).stock { boards.each { board(wood: it.wood, it.length) } }
        def total = new XmlSlurper().parseText(xml.toString()).board*.toInteger().sum()
        assert new SimpleTemplateEngine().createTemplate('$total m').make(total: total).toString() == '7 m'
    }
}
