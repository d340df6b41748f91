<?xml version="1.0"?>
<r xmlns="urn:r" xmlns:p="urn:p" z="1" p:a=" two  words " xml:lang="en"><!-- gone --><p:t>One <![CDATA[<&>]]>&#233;<e/> two</p:t>
<plain xmlns=""/></r>
