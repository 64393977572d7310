# A file goes through Connect, a Flink jar, PyFlink, a command and Connect again. The test builds the jars.
version: 1
namespace: own

datasets:
  pages: {topic: pages}
  texts: {topic: texts}
  reversed: {topic: reversed}

pipelines:
  read-file:
    engine: connect
    jars: ["org.apache.kafka:connect-file:3.9.1"]
    config:
      connector.class: org.apache.kafka.connect.file.FileStreamSourceConnector
      file: ${env:PAGES_FILE}
      topic: pages
      value.converter: org.apache.kafka.connect.storage.StringConverter

  strip-tags:
    engine: flink-jar
    file: build/strip-tags.jar
    main_class: StripTags
    streaming: true
    args: [pages, texts]
    jars: ["org.jsoup:jsoup:1.18.1"]
    reads: [pages]
    after: [read-file]

  reverse:
    engine: pyflink
    file: reverse.py
    args: [-p, fine]
    jars: [build/functions]
    config: {execution.job-status-changed-listeners: ""}
    after: [strip-tags]

  write-file:
    engine: connect
    jars: [build/shout.jar]
    after: [reverse]
    config:
      connector.class: org.apache.kafka.connect.file.FileStreamSinkConnector
      topics: reversed
      file: ${env:RESULT_FILE}
      value.converter: org.apache.kafka.connect.storage.StringConverter
      transforms: shout,lineage
      transforms.shout.type: Shout
      transforms.lineage.type: io.lineagelab.connect.lineage.LineageTransform
      transforms.lineage.output.namespace: file
      transforms.lineage.output.name: result.txt

  count:
    engine: command
    run: [python, count.py, count.txt]
    after: [write-file]
