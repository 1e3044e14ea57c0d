<?xml version="1.0"?>
<!DOCTYPE result PUBLIC '+//IDN sosy-lab.org//DTD BenchExec result 3.12//EN' 'result-3.12.dtd'>
<result benchmarkname="nightly" tool="Prover" version="1.10" timelimit="10s" name="fast">
  <systeminfo hostname="h"><environment><var name="TOKEN">not-for-the-store</var></environment></systeminfo>
  <run name="../t/a.yml" properties="reach" expectedVerdict="true">
    <column title="cputime" value="1.5s"/><column title="memory" value="2000000B"/><column title="status" value="true"/>
    <column title="walltime" value="1.75s"/><column title="category" value="correct" hidden="true"/>
  </run>
  <run name="../t/a.yml" properties="halt" expectedVerdict="false">
    <column title="cputime" value="0.5s"/><column title="status" value="true"/>
    <column title="category" value="wrong" hidden="true"/>
  </run>
  <run name="../t/b.yml" properties="reach" expectedVerdict="true">
    <column title="cputime" value="11s"/><column title="status" value="TIMEOUT (true)"/>
    <column title="category" value="error" hidden="true"/>
  </run>
</result>
