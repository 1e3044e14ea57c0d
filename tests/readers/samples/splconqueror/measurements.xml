<results>
  <row>
    <data column="Configuration">root,A,</data>
    <data column="Variable Features">x;1,y;0,5</data>
    <data column="Performance">2,5</data>
  </row>
  <row multiple="true">
    <data columname="BinaryOptions"> B, A</data>
    <data columname="NumericOptions">x;2,y;4,</data>
    <data columname="Performance">3.5,-1,4</data>
  </row>
</results>
